#!/usr/bin/env bash
# Usage: tools/dist_test.sh CONFIG CHECKPOINT PROCESSES [options of test.py]
TOOL=test exec "$(dirname "$0")/dist_train.sh" "${1:?a config}" "${3:?processes}" "$2" "${@:4}"
