project(
  'peakcore',
  'c',
  'cython',
  version: '0.1.0',
  meson_version: '>=1.5',
  default_options: [
    'buildtype=release',
    'c_std=gnu11',
    # Free-threaded Python does not load abi3 modules, so it gets wheels of its own.
    'python.allow_limited_api=' + run_command(
      find_program('python', 'python3'),
      '-c', 'import sys, sysconfig; sys.exit(sysconfig.get_config_var("Py_GIL_DISABLED"))',
      check: false,
    ).returncode().is_even().to_string(),
  ],
)

python = import('python').find_installation(pure: false)
compiler = meson.get_compiler('c')
if not compiler.has_define('__GNUC__') and not compiler.has_define('__clang__')
  error('peakcore needs the vector types of GCC or Clang. On Windows, set CC=clang-cl.')
endif

# clang-cl takes GCC-style options only behind this prefix.
gcc_style = compiler.get_id() == 'clang-cl' ? '/clang:' : ''
# Contraction would fuse the distances that decide, and break exact ties.
foreach flag : ['-ffp-contract=off', '-fno-math-errno', '-fno-strict-aliasing']
  add_project_arguments(gcc_style + flag, language: 'c')
endforeach

checked = get_option('bounds_checks') ? 'True' : 'False'
add_project_arguments(
  '-3',
  '--include-dir=' + meson.project_source_root(),
  '--shared=peakcore._base.cyutility',
  '-Xboundscheck=' + checked,
  '-Xinitializedcheck=' + checked,
  '-Xwraparound=False,cdivision=True,auto_pickle=False,binding=False',
  '-Xembedsignature=True,embedsignature.format=clinic',
  '-Xfreethreading_compatible=True',
  language: 'cython',
)

subdir('peakcore')
