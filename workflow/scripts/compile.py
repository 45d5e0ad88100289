from dcep.validation.replay import load_compiled_code

load_compiled_code()
