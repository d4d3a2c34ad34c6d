
[project]
name = @NAME@
version = "0.1.0"
