"""How Numba compiles dcep's code and loads it again. Import it late: Numba is slow to load.

Left alone, Numba optimises every function and makes machine code of it, and does both again within each
caller, at every level of calls. Here only an entry point gets either, once, with all that it calls.
This builds on Numba's inner parts, which is why pyproject.toml bounds its version.
"""

import hashlib
import inspect
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from llvmlite import binding
from numba import njit
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import _nrt_python
from numba.extending import register_jitable

from dcep.core.garbage import without_cycle_collection

F = TypeVar("F", bound=Callable[..., Any])

_NO_CALLBACK = {"no_cfunc_wrapper": True}
_WRAPPER = "_ZN7cpython"  # begins the symbol of the function that Python calls
_ENVIRONMENT = "_ZN08NumbaEnv"  # and that of a function's Python constants


def inner(function: F, **options: Any) -> F:
    """Marks a function that only compiled functions call. Python may still run it as it stands."""
    return cast(F, register_jitable(**options | _NO_CALLBACK)(function))


def entry(what: str, sources: Iterable[Path] = (), **options: Any) -> Callable[[F], F]:
    """Marks a function that only Python calls. `sources` are the other files that it takes code from."""

    class Announced(_WholeCompiler):
        WHAT = what

    def mark(function: F) -> F:
        # Numba names cache files after the function, and would miss an edit to any file but its own.
        files = Path(__file__), Path(inspect.getfile(function)), *sources
        function.__qualname__ = f"{function.__name__}_{_digest(files)}"
        dispatcher = njit(pipeline_class=Announced, **options | _NO_CALLBACK)(function)
        dispatcher._cache = _Cache(function)
        return cast(F, dispatcher)

    return mark


@cache
def _digest(files: tuple[Path, ...]) -> str:
    return hashlib.blake2b(b"".join(path.read_bytes() for path in files), digest_size=8).hexdigest()


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """One function's LLVM code. Unless Python calls it, it is only kept for its callers."""

    _final_module: Any
    _linking_libraries: list[Any]  # of the functions that it calls

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        if any(function.name == "NRT_incref" for function in module.functions):
            super()._optimize_functions(module)  # needless counting of references is found best early on

    def _optimize_final_module(self) -> None:
        """The radio counts no references, and its loops are too short to gain by vectors or unrolling."""
        if any(function.name == "NRT_incref" for function in self._final_module.functions):
            super()._optimize_final_module()
            return
        tuning = binding.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization = tuning.loop_unrolling = False
        first, rest = (binding.create_pass_builder(self._codegen._tm, tuning) for _ in range(2))
        passes = binding.create_new_module_pass_manager()  # or each `range` would test twice for its end
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_jump_threading_pass()
        passes.run(self._final_module, first)
        rest.getModulePassManager().run(self._final_module, rest)

    def finalize(self) -> None:
        if any(function.name.startswith(_WRAPPER) for function in self.get_defined_functions()):
            # No copy is kept of an internal function once it has been inlined.
            self._final_module, self._linking_libraries = self._with_callees("internal"), []
            for variable in self._final_module.global_variables:
                if variable.name.startswith(_ENVIRONMENT):  # to load one imports its function's module
                    variable.linkage = "linkonce_odr"  # which drops it unless it is used
            super().finalize()
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        """For Numba's cache; or for a user's compiled code, which shares the likes of `min` with ours."""
        return self._with_callees("linkonce_odr")

    def _with_callees(self, linkage: str) -> Any:
        ours = [self]
        others: list[Any] = []
        for library in ours:  # which grows
            for callee in library._linking_libraries:
                if callee not in (kept := ours if isinstance(callee, _Library) else others):
                    kept.append(callee)
        module = self._final_module.clone()
        for library in ours[1:]:
            module.link_in(library._final_module, preserve=True)
        for library in others:  # last, as LLVM takes from these only what is called by then
            module.link_in(library._get_module_for_linking(), preserve=True)
        for function in module.functions:
            shared = function.linkage in (binding.Linkage.external, binding.Linkage.linkonce_odr)
            if shared and not function.is_declaration and not function.name.startswith(_WRAPPER):
                function.linkage = linkage
        return module


@contextmanager
def _as_a_whole(codegen: Any) -> Iterator[None]:
    """Also for those of Numba's own functions that are compiled on the way."""
    codegen._library_class, codegen.set_env = _Library, lambda name, environment: None
    try:
        yield
    finally:
        del codegen._library_class, codegen.set_env


def _on_a_deep_stack(call: Callable[[Any], Any], argument: Any) -> Any:
    """CPython maps and unmaps memory whenever its frames cross 16 kB, a seventh of Numba's time."""
    return call(argument)


# A frame of just over 512 kB gets a megabyte, whose rest holds those that follow.
_on_a_deep_stack.__code__ = _on_a_deep_stack.__code__.replace(co_stacksize=2**16)


class _WholeCompiler(Compiler):  # type: ignore[misc]
    WHAT: str

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        started = time.perf_counter()
        _explain_the_wait()
        codegen = self.state.targetctx.codegen()
        with without_cycle_collection(), _as_a_whole(codegen):
            compiled = _on_a_deep_stack(super().compile_extra, function)
        for environment in compiled.environment, *compiled._find_referenced_environments():
            codegen.set_env(environment.env_name, environment)  # only now is there a place for them
        name = function.__name__.strip("_")
        print(f"  {self.WHAT}: {name} ({time.perf_counter() - started:.1f} s)", file=sys.stderr, flush=True)
        return compiled


@cache
def _explain_the_wait() -> None:
    print("compiling the simulator for this machine; later runs only load it", file=sys.stderr, flush=True)


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, with SciPy. Loading needs none of it."""
        _link_allocator()
        return self._load_overload(signature, context)


@cache
def _link_allocator() -> None:
    for name, address in _nrt_python.c_helpers.items():
        binding.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)
