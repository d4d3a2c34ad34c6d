#include "runtime/core/wire/attrs.h"

#include <string>
#include <vector>

#include "runtime/core/c_api/boundary.h"

using namespace axletree;
using namespace axletree::c_api;

namespace {

ax_status* SetAttr(ax_op* op, const char* name, auto make_value) {
  return GuardOp(op,
                 [&](Operation& self) { self.attrs().Set(NonNull(name, "name"), make_value()); });
}

template <class T, class Out>
ax_status* GetAttr(const ax_op* op, const char* name, Out* value) {
  return GuardOp(op, [&](const Operation& self) {
    *NonNull(value, "value") = static_cast<Out>(self.attrs().Get<T>(NonNull(name, "name")));
  });
}

template <class List, class Out>
ax_status* GetListAttr(const ax_op* op, const char* name, const Out** values, size_t* count) {
  static_assert(sizeof(typename List::value_type) == sizeof(Out));
  return GuardOp(op, [&](const Operation& self) {
    const List& list = self.attrs().Get<List>(NonNull(name, "name"));
    *NonNull(values, "values") = reinterpret_cast<const Out*>(list.data());
    *NonNull(count, "count") = list.size();
  });
}

}  // namespace

ax_status* ax_op_set_attr_bool(ax_op* op, const char* name, bool value) {
  return SetAttr(op, name, [&] { return value; });
}

ax_status* ax_op_set_attr_int(ax_op* op, const char* name, int64_t value) {
  return SetAttr(op, name, [&] { return value; });
}

ax_status* ax_op_set_attr_type(ax_op* op, const char* name, ax_dtype value) {
  return SetAttr(op, name, [&] { return ParseDType(value); });
}

ax_status* ax_op_set_attr_int_list(ax_op* op, const char* name, const int64_t* values,
                                   size_t count) {
  return SetAttr(op, name, [&] {
    const std::span list = Span(values, count, "values");
    return IntList(list.begin(), list.end());
  });
}

ax_status* ax_op_set_attr_type_list(ax_op* op, const char* name, const ax_dtype* values,
                                    size_t count) {
  return SetAttr(op, name, [&] { return ParseDTypes(Span(values, count, "values")); });
}

ax_status* ax_op_get_attr_bool(const ax_op* op, const char* name, bool* value) {
  return GetAttr<bool>(op, name, value);
}

ax_status* ax_op_get_attr_int(const ax_op* op, const char* name, int64_t* value) {
  return GetAttr<int64_t>(op, name, value);
}

ax_status* ax_op_get_attr_type(const ax_op* op, const char* name, ax_dtype* value) {
  return GetAttr<DType>(op, name, value);
}

ax_status* ax_op_get_attr_int_list(const ax_op* op, const char* name, const int64_t** values,
                                   size_t* count) {
  return GetListAttr<IntList>(op, name, values, count);
}

ax_status* ax_op_get_attr_type_list(const ax_op* op, const char* name, const ax_dtype** values,
                                    size_t* count) {
  return GetListAttr<TypeList>(op, name, values, count);
}

ax_status* ax_op_attr_count(const ax_op* op, size_t* count) {
  return Guard([&] { *NonNull(count, "count") = NonNull(op, "op")->attrs().SetDefs().size(); });
}

ax_status* ax_op_attr_at(const ax_op* op, size_t index, const char** name, ax_attr_kind* kind) {
  return GuardOp(op, [&](const Operation& self) {
    const AttrDef* def = At(self.attrs().SetDefs(), index, "attribute");
    *NonNull(name, "name") = def->name.c_str();
    *NonNull(kind, "kind") = def->kind;
  });
}

ax_status* ax_op_copy_attrs(ax_op* op, const ax_op* source) {
  return GuardOp(op, [&](Operation& self) {
    std::vector<NamedAttr> attrs = NonNull(source, "source")->attrs().SetValues();
    std::erase_if(attrs, [&](const NamedAttr& attr) { return !self.attrs().Declares(attr.name); });
    self.AddMissingAttrs(attrs);
  });
}

ax_status* ax_op_serialize_attrs(const ax_op* op, void* buffer, size_t capacity, size_t* size) {
  return GuardOp(op, [&](const Operation& self) {
    const std::string bytes = wire::SerializeAttrs(self.attrs().SetValues());
    *NonNull(size, "size") = bytes.size();
    if (buffer == nullptr) return;
    if (capacity < bytes.size()) {
      throw InvalidArgument("the attributes need ", bytes.size(), " bytes, got ", capacity);
    }
    bytes.copy(static_cast<char*>(buffer), bytes.size());
  });
}

ax_status* ax_op_parse_attrs(ax_op* op, const void* data, size_t size) {
  return GuardOp(op, [&](Operation& self) {
    const std::span bytes = Span(static_cast<const char*>(data), size, "data");
    self.AddMissingAttrs(wire::ParseAttrs({bytes.data(), bytes.size()}));
  });
}
