"""What a Benchmark's version is made of, and how two versions differ.

    parts        gathers the parts from the modules below, and names the version
    facts        what the spec, the Contract and generated types state
    objects, arguments     constructor arguments, and definitions that live in a script or a notebook
    modules      follows imports to the author's code, and stops at libraries
    libraries    the versions of those libraries, and of what they need
    data, data_parts       the files that the code names
    syntax, mentions, digests     read one file
    programs     the same reading, for what a Program imports
    differences  says in words what two versions do not share

Nothing depends on what has been imported or played: code is read, never run or traced.
"""
