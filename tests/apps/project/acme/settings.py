MEMORY = "2g"
