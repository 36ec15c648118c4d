// Prints what src/sources/python/interpreter/layout.h must hold, from the headers of one Python.
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#include <stddef.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#define VALUE(name, value) printf("%s %zu\n", name, (size_t)(value))
#define FIELD(name, type, field) VALUE(name, offsetof(type, field))
// The first bit of a bit field, counted from the start of the struct.
#define BIT(name, type, field)                                                  \
  {                                                                             \
    static type object;                                                         \
    object.field = 1;                                                           \
    size_t bit = 0;                                                             \
    while (!(((const unsigned char*)&object)[bit / 8] >> (bit % 8) & 1)) ++bit; \
    VALUE(name, bit);                                                           \
  }

int main(void) {
  FIELD("runtime.main_interpreter", _PyRuntimeState, interpreters.main);
  FIELD("runtime.main_thread", _PyRuntimeState, main_thread);
  FIELD("thread.next", PyThreadState, next);
  FIELD("thread.interpreter", PyThreadState, interp);
  FIELD("thread.id", PyThreadState, thread_id);
  FIELD("code.file", PyCodeObject, co_filename);
  FIELD("code.name", PyCodeObject, co_name);
  FIELD("code.first_line", PyCodeObject, co_firstlineno);
  FIELD("code.names", PyCodeObject, co_names);
  FIELD("object.type", PyObject, ob_type);
  FIELD("object.size", PyVarObject, ob_size);
  FIELD("object.tuple_items", PyTupleObject, ob_item);
  FIELD("object.bytes_data", PyBytesObject, ob_sval);
  FIELD("string.length", PyASCIIObject, length);
  BIT("string.kind_bit", PyASCIIObject, state.kind);
  VALUE("string.ascii_data", sizeof(PyASCIIObject));
  VALUE("string.compact_data", sizeof(PyCompactUnicodeObject));

#if PY_MINOR_VERSION <= 10
  FIELD("threads_head", PyInterpreterState, tstate_head);
  FIELD("thread.frame", PyThreadState, frame);
  FIELD("frame.previous", PyFrameObject, f_back);
  FIELD("frame.code", PyFrameObject, f_code);
  FIELD("frame.instruction", PyFrameObject, f_lasti);
  FIELD("frame.function", PyFrameObject, f_builtins);
  FIELD("frame.globals", PyFrameObject, f_globals);
  FIELD("code.bytecode", PyCodeObject, co_code);
  FIELD("code.local_names", PyCodeObject, co_varnames);
  FIELD("code.cell_names", PyCodeObject, co_cellvars);
  FIELD("code.free_names", PyCodeObject, co_freevars);
#else
  FIELD("threads_head", PyInterpreterState, threads.head);
  FIELD("thread.native_id", PyThreadState, native_thread_id);
  FIELD("frame.previous", _PyInterpreterFrame, previous);
  FIELD("frame.globals", _PyInterpreterFrame, f_globals);
  FIELD("frame.state", _PyInterpreterFrame, owner);
  FIELD("code.bytecode", PyCodeObject, co_code_adaptive);
  FIELD("code.local_names", PyCodeObject, co_localsplusnames);
#endif

#if PY_MINOR_VERSION == 9
  FIELD("frame.state", PyFrameObject, f_executing);
  FIELD("code.line_table", PyCodeObject, co_lnotab);
#else
  FIELD("code.line_table", PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION == 10
  FIELD("frame.state", PyFrameObject, f_state);
#endif

#if PY_MINOR_VERSION <= 11
  FIELD("runtime.gil_holder", _PyRuntimeState, ceval.gil.last_holder);
  FIELD("runtime.gil_locked", _PyRuntimeState, ceval.gil.locked);
#else
  BIT("thread.active_bit", PyThreadState, _status.active);
  FIELD("frame.function", _PyInterpreterFrame, f_funcobj);
#endif
#if PY_MINOR_VERSION == 11
  FIELD("frame.function", _PyInterpreterFrame, f_func);
#endif

#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
  FIELD("thread.frame", PyThreadState, cframe);
  FIELD("thread.cframe_frame", _PyCFrame, current_frame);
  FIELD("frame.code", _PyInterpreterFrame, f_code);
  FIELD("frame.instruction", _PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION >= 13
  FIELD("thread.frame", PyThreadState, current_frame);
  FIELD("frame.code", _PyInterpreterFrame, f_executable);
  FIELD("frame.instruction", _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
  FIELD("frame.copy_index", _PyInterpreterFrame, tlbc_index);
  FIELD("code.copies", PyCodeObject, co_tlbc);
#endif
}
