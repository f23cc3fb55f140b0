# nvcc is called directly: Meson's CUDA language cannot also serve HIP, and it links the runtime as a shared library.
if get_option('cuda').require(nvcc.found(), error_message: 'nvcc was not found').disabled()
  subdir_done()
endif

has_bulk_copy = nvcc_version.version_compare('>= 12.5') and nvidia_architectures[-1].to_int() >= 90
cuda_objects = []
foreach source : gpu_sources + (has_bulk_copy ? files('hopper.cu') : [])
  cuda_objects += custom_target(
    input: source,
    output: '@BASENAME@.o',
    depfile: '@BASENAME@.d',
    command: [nvcc_command, has_bulk_copy ? ['-DTTIW_HOPPER_KERNEL'] : [], compile_one_source],
  )
endforeach

modules += {'cuda': {'sources': cuda_objects, 'c_args': nvtx_arguments, 'link_args': cudart_link_arguments}}
