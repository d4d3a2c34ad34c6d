#!/bin/sh
exec ./@PYTHON@ -I -B ./@RUNNER@ ./@REQUEST@ "$@"
