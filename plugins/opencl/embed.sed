# Joins the kernels' files into the lines of one C string.
/^#include "/d
s/[\\"?]/\\&/g
s/.*/"&\\n"/
