"""Policy processes: the template that they are forked from, their pipes and their confinement."""
