JOB_TESTS += tests/install/install.bats tests/install/job_script.bats
EXTRA_DIST += tests/install/exports.txt
