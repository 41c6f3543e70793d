# Installing, and the source tarball.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include

# A program that calls only an optional library does not load the core itself, and its search path
# does not hold for what that library needs.
FIND_SIBLINGS := -Wl,-rpath,'$$ORIGIN'

TO_LIB = $(DESTDIR)$(LIBDIR)
TO_INCLUDE = $(DESTDIR)$(INCLUDEDIR)
TO_CMAKE = $(TO_LIB)/cmake/kernweave
HEADERS := $(filter-out %/mpi.h %/io.h %/mpi_io.h,$(wildcard include/kernweave/*.h))

# $(call install_text,TEMPLATE,FOLDER) fills in a template, and installs it less its ".in".
define install_text
install -d "$2"
sed -e 's|@VERSION@|$(VERSION)|g; s|@MAJOR@|$(MAJOR)|g; s|@PREFIX@|$(PREFIX)|g' \
    -e "s|@MPI_INCLUDES@|$(if $(MPI),$$(pkg-config --cflags-only-I $(MPI) | sed 's/\(^\| \)-I/ /g'))|" \
    -e "s|@MPI_LIBS@|$(if $(MPI),$(MPI_LIBS))|" \
    -e 's|@LIBDIR@|$(LIBDIR)|g; s|@INCLUDEDIR@|$(INCLUDEDIR)|g' $1 > "$2/$(basename $(notdir $1))"
chmod 644 "$2/$(basename $(notdir $1))"
endef

# $(call install_library,NAME) installs libNAME, static and shared.
define install_library
install -d "$(TO_LIB)"
install -m 644 $(BUILD)/lib$1.a "$(TO_LIB)"
install -m 755 $(BUILD)/lib$1.so.$(VERSION) "$(TO_LIB)"
ln -sf lib$1.so.$(VERSION) "$(TO_LIB)/lib$1.so.$(MAJOR)"
ln -sf lib$1.so.$(MAJOR) "$(TO_LIB)/lib$1.so"
endef

test-install: RUN_PACKAGES += $(IO_PACKAGES) libopenmpi-dev openmpi-bin gfortran
tidy-tests/install/%: TIDY_FLAGS += $(MPI_FLAGS)

.PHONY: install uninstall dist

install: all
	$(call install_library,kernweave)
	install -d "$(TO_INCLUDE)/kernweave"
	install -m 644 include/kernweave.h "$(TO_INCLUDE)"
	install -m 644 $(HEADERS) "$(TO_INCLUDE)/kernweave"
	$(call install_text,lib/package/kernweave.pc.in,$(TO_LIB)/pkgconfig)
	$(call install_text,lib/package/kernweave-config.cmake.in,$(TO_CMAKE))
	$(call install_text,lib/package/kernweave-config-version.cmake.in,$(TO_CMAKE))

uninstall:
	rm -f $(foreach name,kernweave $(addprefix kernweave-,mpi io mpi-io fortran), \
	  "$(TO_LIB)/pkgconfig/$(name).pc" \
	  $(foreach end,a so so.$(MAJOR) so.$(VERSION),"$(TO_LIB)/lib$(name).$(end)"))
	rm -rf "$(TO_INCLUDE)/kernweave.h" "$(TO_INCLUDE)/kernweave" "$(TO_CMAKE)"

dist:
	@mkdir -p $(BUILD)
	tar --create --gzip --file $(BUILD)/kernweave-$(VERSION).tar.gz --sort=name --owner=0 --group=0 \
	  --transform 's|^|kernweave-$(VERSION)/|' $(wildcard Makefile README COPYING .ci .clang-* .ruff.toml \
	  include generators lib tests examples docs)
