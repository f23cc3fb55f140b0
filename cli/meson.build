cli_sources = files(
  'arguments.c',
  'backends.c',
  'console.c',
  'defaults.c',
  'json.c',
  'main.c',
  'modelling.c',
  'pending.c',
  'timing/bench.c',
  'timing/benchmark.c',
  'timing/measurement.c',
  'timing/spot_check.c',
  'verify/optional.c',
  'verify/required.c',
  'verify/trial.c',
  'verify/verify.c',
)
cli_dependencies = [core_dep, declare_dependency(include_directories: '.')]
