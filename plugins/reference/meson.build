if get_option('reference').allowed()
  modules += {'reference': {'sources': files('imaging.c', 'operator.c', 'plugin.c'), 'shares_host': false}}
endif
