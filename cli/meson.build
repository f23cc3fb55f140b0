cli_sources = files(
  'arguments.c',
  'backends.c',
  'child.c',
  'console.c',
  'defaults.c',
  'files/convert.c',
  'files/image_gathers.c',
  'files/info.c',
  'files/input.c',
  'json.c',
  'run.c',
  'summary.c',
  'summary_survey.c',
  'text.c',
  'verify/checks.c',
  'verify/compression.c',
  'verify/device_arrays.c',
  'verify/features.c',
  'verify/findings.c',
  'verify/optional.c',
  'verify/plans.c',
  'verify/required.c',
  'verify/slot_trace.c',
  'verify/trial.c',
  'verify/verify.c',
)
subdir('timing')
subdir('pictures')
subdir('mpi')
subdir('new_plugin')
summary({'pictures': cairo.found(), 'MPI': mpi.found()}, section: 'The command', bool_yn: true)
cli_dependencies = [
  internal_dep,
  cairo,
  timing_dependencies,
  mpi_dependencies,
  declare_dependency(
    include_directories: '.',
    compile_args: [
      '-DTTIW_HAS_CAIRO=@0@'.format(cairo.found().to_int()),
      '-DTTIW_HAS_MPI=@0@'.format(mpi.found().to_int()),
      new_plugin_arguments,
    ],
  ),
]

# All but main() is a library, so that the fuzzer can link it too.
commands = static_library('ttiwave_commands', cli_sources, dependencies: cli_dependencies)
cli_dependencies += declare_dependency(link_with: commands)
cli_sources = files('main.c')

# For tools/fuzz, which builds it with clang.
executable('fuzz', '../tests/fuzz/commands.c', dependencies: cli_dependencies, link_args: '-fsanitize=fuzzer', build_by_default: false)
