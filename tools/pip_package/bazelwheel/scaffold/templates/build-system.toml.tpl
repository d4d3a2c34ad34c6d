[build-system]
requires = [@URL@]
build-backend = "bazelwheel.backend"
