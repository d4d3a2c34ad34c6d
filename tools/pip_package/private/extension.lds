{
  global: PyInit*; PyModExport*;
  local: *;
};
