"""The functions of the array API standard, and the operators of tensors."""
