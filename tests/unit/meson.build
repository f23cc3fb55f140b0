# Each test is a program, and an entry of `meson test --suite unit`. tests/test_units.py runs them under pytest too.
plugin_directory = '-DPLUGIN_DIRECTORY="@0@"'.format(meson.project_build_root() / 'plugins')
unit_support = static_library(
  'unit_support',
  files('support/checks.c', 'support/domain_threads.c', 'support/fake_backend.c', 'support/small_shot.c'),
  c_args: plugin_directory,
  dependencies: [cmocka, core_dep],
)

# These link nothing but the core.
unit_tests = {}
foreach name : ['cache', 'context', 'domain', 'draft', 'engine', 'file', 'formats', 'grid', 'hash', 'job', 'mesh',
                'negotiation', 'random', 'samples', 'settings', 'shot', 'sinc', 'table', 'text', 'threads', 'time_warp']
  unit_tests += {name: core_dep}
endforeach
foreach name : ['checkpoints', 'comparison', 'domain_gradient', 'exact_sum', 'lbfgs']
  unit_tests += {name: internal_dep}
endforeach

unit_programs = []
foreach name, layers : unit_tests
  program = executable(name, name + '.c', c_args: plugin_directory, link_with: unit_support, dependencies: [cmocka, layers])
  test(name, program, suite: 'unit', depends: plugin_targets, timeout: 300)
  unit_programs += program
endforeach
alias_target('unit-tests', unit_programs)
