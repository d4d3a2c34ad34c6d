"""What needs no tensor: the bindings' set-up, element types, shapes and nested containers."""
