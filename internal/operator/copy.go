package operator

import (
	"reflect"
	"time"
	"unsafe"
)

// Refers reports whether a value of type t can lead to memory that a Combine might change.
func Refers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Slice, reflect.Map, reflect.Interface:
		return true
	case reflect.Pointer:
		return t != reflect.TypeFor[*time.Location]() // Those are told apart by address.
	case reflect.Array:
		return Refers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if t.PkgPath() != "unique" && Refers(t.Field(i).Type) { // So are handles.
				return true
			}
		}
	}
	return false
}

// copies maps what has been copied to its copy, so that cycles end.
type copies map[original]reflect.Value

type original struct {
	address unsafe.Pointer
	length  int
	of      reflect.Type
}

// detach replaces all that an addressable value reaches through slices, maps and pointers by copies.
func (done copies) detach(v reflect.Value) {
	t := v.Type()
	if !Refers(t) {
		return
	}
	v = reflect.NewAt(t, v.Addr().UnsafePointer()).Elem() // This one can be set even if it is not exported.
	switch t.Kind() {
	case reflect.Struct:
		for i := range t.NumField() {
			done.detach(v.Field(i))
		}
	case reflect.Array:
		for i := range v.Len() {
			done.detach(v.Index(i))
		}
	case reflect.Slice, reflect.Map, reflect.Pointer:
		if !v.IsNil() {
			v.Set(done.copyOf(v))
		}
	}
}

func (done copies) copyOf(v reflect.Value) reflect.Value {
	t := v.Type()
	key := original{address: v.UnsafePointer(), of: t}
	if t.Kind() == reflect.Slice {
		key.length = v.Len()
	}
	if fresh, ok := done[key]; ok {
		return fresh
	}
	switch t.Kind() {
	case reflect.Slice:
		done[key] = reflect.AppendSlice(reflect.MakeSlice(t, 0, v.Cap()), v)
		for i := 0; i < v.Len() && Refers(t.Elem()); i++ {
			done.detach(done[key].Index(i))
		}
	case reflect.Map:
		done[key] = reflect.MakeMapWithSize(t, v.Len())
		for k, value := range v.Seq2() {
			cell := reflect.New(t.Elem()).Elem()
			cell.Set(value)
			done.detach(cell)
			done[key].SetMapIndex(k, cell)
		}
	default:
		done[key] = reflect.New(t.Elem()).Convert(t)
		done[key].Elem().Set(v.Elem())
		done.noteFields(v.Elem(), done[key].Elem())
		done.detach(done[key].Elem())
	}
	return done[key]
}

// noteFields keeps pointers into a struct, such as those of a list to its own root, inside its copy.
func (done copies) noteFields(from, to reflect.Value) {
	for i := 0; from.Kind() == reflect.Struct && i < from.NumField(); i++ {
		field := reflect.NewAt(to.Field(i).Type(), to.Field(i).Addr().UnsafePointer())
		done[original{address: from.Field(i).Addr().UnsafePointer(), of: field.Type()}] = field
		done.noteFields(from.Field(i), to.Field(i))
	}
}

// DeepCopy copies all that value reaches through slices, maps and pointers, and reports whether there was any.
func DeepCopy[T any](value T) (T, bool) {
	done := copies{}
	done.detach(reflect.ValueOf(&value).Elem())
	return value, len(done) > 0
}
