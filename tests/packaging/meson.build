# A project of someone else's, with ttiwave as a subproject.
project('client', 'cpp')
executable('client', 'client.cpp', dependencies: dependency('ttiwave', fallback: 'ttiwave'))
