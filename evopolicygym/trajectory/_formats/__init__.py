"""One module for each family of formats. Each is imported when it is used."""
