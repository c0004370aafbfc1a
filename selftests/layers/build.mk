# SPDX-License-Identifier: GPL-2.0

HOST_TESTS += selftests/layers/layers_test.py selftests/layers/old_c_test.py
export SAMPLER_SRCS SAMPLER_SHARED_SRCS
