project(
  'ttiwave',
  'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'cpp_std=c++17', 'buildtype=release', 'b_ndebug=if-release', 'warning_level=2'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  cc.first_supported_argument('-ffp-contract=off', '-Mnofma'),
  cc.get_supported_arguments('-fno-math-errno', '-Wshadow', '-Wstrict-prototypes', '-Wformat=2', '-Wno-format-nonliteral',
                             '-Wno-missing-field-initializers', '-Wno-psabi'),
  language: 'c',
)

maths = cc.find_library('m', required: false)
threads = dependency('threads')
public_include = include_directories('include')
common_include = include_directories('plugins/common')
plugin_install_dir = get_option('libdir') / 'ttiwave'
command_install_dir = get_option('bindir')
header_install_dir = get_option('includedir') / 'ttiwave'
data_install_dir = get_option('datadir') / 'ttiwave'
# A wheel is a small prefix inside the package.
if get_option('python')
  python = import('python').find_installation(pure: false)
  package_dir = python.get_install_dir() / 'ttiwave'
  plugin_install_dir = package_dir / 'ttiwave'
  command_install_dir = package_dir / 'bin'
  header_install_dir = package_dir / 'include/ttiwave'
  data_install_dir = package_dir / 'share'
endif

subdir('core')
subdir('workflows')
subdir('api')
subdir('plugins')
summary(built_backends, section: 'Backends', bool_yn: true, list_sep: ': ')
subdir('cli')

# Targets that users run sit at the top of the build tree, with plugins/ beside them.
ttiwave = executable('ttiwave', cli_sources, dependencies: cli_dependencies, install: true, install_dir: command_install_dir)
install_data('include/ttiwave/mpi.h', 'include/ttiwave/plugin.h', 'include/ttiwave/ttiwave.f90', 'include/ttiwave/ttiwave.h',
             install_dir: header_install_dir)
if get_option('python')
  subdir('python')
  subdir_done()
endif
install_man('docs/ttiwave.1')

libttiwave = shared_library(
  'ttiwave',
  link_whole: library_layers,
  link_args: '-Wl,--exclude-libs,libinih.a',
  dependencies: core_dependencies,
  version: meson.project_version(),
  soversion: 1,
  install: true,
)
ttiwave_dep = declare_dependency(link_with: libttiwave, include_directories: public_include)
meson.override_dependency('ttiwave', ttiwave_dep)

import('pkgconfig').generate(
  name: 'ttiwave',
  description: 'Seismic wave modelling in tilted transversely isotropic media',
  libraries: ['-L${libdir}', '-Wl,-rpath,${libdir}', '-lttiwave'],
  variables: {'plugindir': '${prefix}' / plugin_install_dir},
)

subdir('packaging/cmake')

if not meson.is_subproject()
  subdir('tests')
  # For tools/fuzz, which builds it with clang.
  executable('fuzz', 'tests/fuzz/targets.c', dependencies: internal_dep, link_args: '-fsanitize=fuzzer', build_by_default: false)
endif
