# The docs as a site, in build/site. It needs no engine, and a broken link fails it.
.PHONY: docs

docs: $(VENV)/.extra-docs
	$(VENV)/bin/mkdocs build
