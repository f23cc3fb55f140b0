# The library, the command and the CPU backends, from this checkout:
#     rattler-build build --recipe packaging/conda -c conda-forge
package:
  name: ttiwave
  version: 1.1.0

source:
  - path: ../..
  # conda-forge has no inih, so Meson builds it in.
  - url: https://github.com/benhoyt/inih/archive/r56.tar.gz
    sha256: 4f2ba6bd122d30281a8c7a4d5723b7af90b56aa828c0e88256d7fceda03a491a
    target_directory: subprojects/inih-r56

build:
  skip: not linux
  script:
    - >-
      meson setup conda-build $MESON_ARGS --force-fallback-for=inih -Dauto_features=disabled
      -Dreference=enabled -Dopenmp=enabled -Dopencl=enabled -Dplots=enabled
    - meson install -C conda-build --skip-subprojects

requirements:
  build:
    - ${{ compiler('c') }}
    - meson
    - ninja
    - pkg-config
  host:
    - cairo
    - json-c
    - libgomp
    - libmd
    - ocl-icd
    # cairo's pkg-config file names these.
    - expat
    - freetype
    - xorg-xorgproto
    - zlib

tests:
  - script:
      - ttiwave verify openmp --quick

about:
  summary: Seismic modelling, migration and inversion in tilted transversely isotropic media
  license: MIT AND BSD-3-Clause
  license_file:
    - LICENSE
    - subprojects/inih-r56/LICENSE.txt
