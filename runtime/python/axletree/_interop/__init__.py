"""Between the core's handles and the data of Python and of other array libraries."""
