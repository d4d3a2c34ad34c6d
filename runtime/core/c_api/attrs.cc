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
ax_status* GetAttr(const ax_op* op, const char* name, Out* value, auto convert) {
  return GuardOp(op, [&](const Operation& self) {
    Out& result = Result(value, "value");
    result = convert(self.attrs().Get<T>(NonNull(name, "name")));
  });
}

template <class T, class Out>
ax_status* GetAttr(const ax_op* op, const char* name, Out* value) {
  return GetAttr<T>(op, name, value, [](T found) { return static_cast<Out>(found); });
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

ax_status* ax_op_set_attr_float(ax_op* op, const char* name, double value) {
  return SetAttr(op, name, [&] { return value; });
}

ax_status* ax_op_set_attr_string(ax_op* op, const char* name, const char* value) {
  return SetAttr(op, name, [&] { return std::string(NonNull(value, "value")); });
}

ax_status* ax_op_set_attr_shape(ax_op* op, const char* name, ax_partial_shape value) {
  return SetAttr(op, name, [&] { return ReadShape(value); });
}

ax_status* ax_op_set_attr_shape_list(ax_op* op, const char* name, const ax_partial_shape* values,
                                     size_t count) {
  return SetAttr(op, name, [&] {
    Shapes shapes;
    for (ax_partial_shape shape : Span(values, count, "values")) shapes.push_back(ReadShape(shape));
    return shapes;
  });
}

ax_status* ax_op_set_attr_tensor(ax_op* op, const char* name, const ax_tensor* value) {
  return SetAttr(op, name, [&] { return ElementsOf(value, "value"); });
}

ax_status* ax_op_set_attr_symbol(ax_op* op, const char* name, const char* symbol) {
  return SetAttr(op, name, [&] {
    // It becomes the name of an attribute, which is stored as UTF-8.
    const std::string_view text = NonNull(symbol, "symbol");
    if (text.empty() || std::ranges::any_of(text, [](unsigned char c) { return c > '~'; })) {
      throw InvalidArgument("the symbol '", text, "' is empty, or not ASCII");
    }
    return Symbol{symbol};
  });
}

ax_status* ax_op_attr_kind(const ax_op* op, const char* name, ax_attr_kind* kind) {
  return GuardOp(op, [&](const Operation& self) {
    *NonNull(kind, "kind") = self.attrs().Def(NonNull(name, "name")).kind;
  });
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

ax_status* ax_op_get_attr_float(const ax_op* op, const char* name, double* value) {
  return GetAttr<double>(op, name, value);
}

ax_status* ax_op_get_attr_string(const ax_op* op, const char* name, const char** value) {
  return GetAttr<std::string>(op, name, value, [](const auto& text) { return text.c_str(); });
}

ax_status* ax_op_get_attr_shape(const ax_op* op, const char* name, ax_partial_shape* value) {
  return GetAttr<PartialShape>(op, name, value, ViewOf);
}

ax_status* ax_op_get_attr_tensor(const ax_op* op, const char* name, ax_tensor** value) {
  return GetAttr<Array>(op, name, value,
                        [](const Array& array) { return ToHandle(Tensor::Of(array).Detach()); });
}

ax_status* ax_op_get_attr_symbol(const ax_op* op, const char* name, const char** symbol) {
  return GetAttr<Symbol>(op, name, symbol, [](const Symbol& open) { return open.name.c_str(); });
}

ax_status* ax_op_get_attr_shape_list(const ax_op* op, const char* name, ax_partial_shape* values,
                                     size_t capacity, size_t* count) {
  return GetAttr<Shapes>(op, name, count, [&](const Shapes& shapes) {
    const std::span room = Span(values, std::min(capacity, shapes.size()), "values");
    for (size_t i = 0; i < room.size(); ++i) room[i] = ViewOf(shapes[i]);
    return shapes.size();
  });
}

ax_status* ax_op_attr_count(const ax_op* op, size_t* count) {
  return Produce(count, "count", [&] { return NonNull(op, "op")->attrs().SetValues().size(); });
}

ax_status* ax_op_attr_at(const ax_op* op, size_t index, const char** name, ax_attr_kind* kind) {
  return GuardOp(op, [&](const Operation& self) {
    const NamedAttr attr = At(self.attrs().SetValues(), index, "attribute");
    *NonNull(name, "name") = self.attrs().Def(attr.name).name.c_str();
    *NonNull(kind, "kind") = attr.value.kind();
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
    self.AddMissingAttrs(wire::ParseAttrs(Bytes(data, size, "data")));
  });
}
