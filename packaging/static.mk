# make static          builds build/pmudb-static, one file that needs no library
# make static-arm64    the same as build/arm64/pmudb-static, on Debian; also static-armhf

STATIC_SOURCES := $(wildcard packaging/static/*.c)
STATIC_OBJECTS := $(STATIC_SOURCES:%.c=$(BUILD)/%.o)
STATIC_LIBS = $(shell $(PKG_CONFIG) --static --libs \
	$(filter-out libxml-2.0 libmicrohttpd,$(LIBRARIES))) -liberty -lm $(LDLIBS)

.PHONY: static static-arm64 static-armhf

static:
	@$(PACKAGES) install build static
	@+$(MAKE_AGAIN) $(BUILD)/pmudb-static

# glibc warns of each function that would load a library after all, such as getpwuid.
$(BUILD)/pmudb-static: $(BUILD)/cli/main.o $(STATIC_OBJECTS) $(BUILD)/libpmudb.a
	$(BRIEFLY)$(CC) $(ALL_CFLAGS) -static -s $(filter-out -pie,$(ALL_LDFLAGS)) \
		-Wl,--wrap=dlopen,--fatal-warnings -o $@ $^ $(STATIC_LIBS)

TRIPLET_arm64 := aarch64-linux-gnu
TRIPLET_armhf := arm-linux-gnueabihf

# $(call cross_make,ARCHITECTURE,FILES) builds the files in $(BUILD)/ARCHITECTURE.
cross_root = $(abspath $(BUILD))/$(1)/sysroot/root
cross_make = PKG_CONFIG_SYSROOT_DIR=$(cross_root) PKG_CONFIG_PATH= \
	PKG_CONFIG_LIBDIR=$(cross_root)/usr/lib/$(TRIPLET_$(1))/pkgconfig \
	$(MAKE_AGAIN) BUILD=$(BUILD)/$(1) CC='$(TRIPLET_$(1))-gcc --sysroot=$(cross_root)' \
	AR=$(TRIPLET_$(1))-ar CFLAGS=-O2 CPPFLAGS= LDFLAGS= IMAGE=$(IMAGE) $(2:%=$(BUILD)/$(1)/%)

$(BUILD)/%/sysroot/done: packaging/sysroot.sh
	packaging/sysroot.sh $* $(@D)
	@touch $@

static-arm64 static-armhf: static-%:
	@$(PACKAGES) install build $*
	@+$(MAKE_AGAIN) $(BUILD)/$*/sysroot/done $(IMAGE)
	@+$(call cross_make,$*,pmudb-static)

-include $(STATIC_OBJECTS:.o=.d)
