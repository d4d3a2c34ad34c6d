{
  global: ax_*;
  local: *;
};
