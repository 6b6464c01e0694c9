common = {
  'install': true,
  # From 3.13 on, `is None` is a call into Python, even in a loop without the GIL.
  'limited_api': '3.12',
  'include_directories': include_directories('_simd'),
  'dependencies': compiler.find_library('m', required: false),
}

# Cython's memoryview support, compiled once instead of once a module.
cyutility = custom_target(
  output: 'cyutility.c',
  command: [meson.get_compiler('cython').cmd_array(), '-3', '--generate-shared=@OUTPUT@'],
)
python.extension_module('cyutility', cyutility, subdir: 'peakcore/_base', kwargs: common)

compiled = {
  '_auto': ['agglomeration', 'landscape', 'leiden', 'partings', 'profiles', 'weighted_graph'],
  '_base': ['costs', 'counting_sort', 'crew', 'lookup', 'matrix', 'numbering', 'order', 'rows', 'sparse', 'team'],
  '_density': ['cells', 'cores', 'optics_order', 'steep_areas'],
  '_hierarchy': ['center_tree', 'condensing', 'connected', 'dividing', 'forests', 'lance_williams', 'matrices', 'medoids', 'members', 'merging', 'prim', 'representatives', 'square'],
  '_inputs': ['compressed', 'moments'],
  '_kde': ['mesh', 'metric', 'sites', 'tiles', 'weighted'],
  '_kmeans': ['colouring', 'dense_transport', 'fuzzy_steps', 'joins', 'lloyd', 'means', 'packing', 'sparse_lloyd', 'sparse_transport', 'transport'],
  '_kmedoids': ['assignment', 'gains', 'swaps'],
  '_metrics': ['codes', 'directions', 'pairwise', 'panels', 'projection', 'source', 'space', 'symmetry'],
  '_mixture': ['density', 'model', 'passes'],
  '_neighbors': ['adjacency', 'batch_seeding', 'centers', 'coded_centers', 'extent', 'geodesics', 'graph', 'halving', 'index', 'lane_screen', 'medians', 'pairs', 'probing', 'search', 'seeding', 'shortlists', 'spanning', 'sparse_centers', 'suppression', 'sweep', 'traversal', 'tree'],
  '_peaks': ['memberships', 'nodes', 'picker', 'revision', 'uphill'],
  '_simd': ['dispatch'],
  '_summary': ['ranks', 'silhouettes'],
}
foreach folder, names : compiled
  foreach name : names
    python.extension_module(name, folder / name + '.pyx', subdir: 'peakcore' / folder, kwargs: common)
  endforeach
endforeach

# A tile stays in registers only if the loops over it are unrolled.
unrolling = compiler.get_id() == 'gcc' ? ['--param=max-completely-peeled-insns=1000'] : []
levels = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  levels += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': ['-mfma', '-mavx512f', '-mavx512dq', '-mavx512bw', '-mavx512vl'],
  }
endif
foreach level, flags : levels
  python.extension_module(
    'kernels_' + level,
    '_simd/kernels.pyx',
    cython_args: '--module-name=peakcore._simd.kernels_' + level,
    c_args: flags + unrolling,
    subdir: 'peakcore/_simd',
    kwargs: common,
  )
endforeach

caches = ['__pycache__']
foreach folder : compiled.keys() + ['distributed', 'estimators', 'plot']
  caches += folder / '__pycache__'
endforeach
install_subdir(
  '.',
  install_dir: python.get_install_dir() / 'peakcore',
  install_tag: 'python-runtime',
  exclude_directories: caches,
  exclude_files: 'meson.build',
)
