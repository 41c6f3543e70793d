# The API index is kept in the repository, and `make test` checks that it is current.
TEST_PACKAGES += universal-ctags
TEST_RUNS += run-script-api

.PHONY: update-api
update-api:
	@$(NEED) universal-ctags
	sh -eu docs/api.sh include > docs/api.md
