# Cross builds for Arm, and the tests that boot one under QEMU. See docs/arm-testing.md.
ARM64 := $(BUILD)/arm64
ARM32 := $(BUILD)/armhf

# $(call cross_make,FOLDER,TRIPLET) builds FOLDER/pmudb against FOLDER/sysroot.
cross_root = $(abspath $(1))/sysroot/root
cross_make = PKG_CONFIG_SYSROOT_DIR=$(cross_root) PKG_CONFIG_PATH= \
	PKG_CONFIG_LIBDIR=$(cross_root)/usr/lib/$(2)/pkgconfig \
	$(MAKE) BUILD=$(1) CC='$(2)-gcc --sysroot=$(cross_root)' AR=$(2)-ar \
	CFLAGS=-O2 CPPFLAGS= LDFLAGS= WERROR=1 IMAGE=$(IMAGE) $(1)/pmudb

.PHONY: test-arm check-arm32 arm-packages

arm-packages:
	@$(PACKAGES) install build arm

$(ARM64)/sysroot/done: tests/arm/sysroot.sh | arm-packages
	tests/arm/sysroot.sh arm64 $(@D) linux-image-cloud-arm64
	@touch $@

$(ARM32)/sysroot/done: tests/arm/sysroot.sh | arm-packages
	tests/arm/sysroot.sh armhf $(@D)
	@touch $@

$(ARM64)/loop: tests/arm/guest/loop.S | $(ARM64)/sysroot/done
	aarch64-linux-gnu-gcc -nostdlib -static -o $@ $<

$(ARM64)/as-user: tests/arm/guest/as_user.c | $(ARM64)/sysroot/done
	aarch64-linux-gnu-gcc -D_GNU_SOURCE -O2 $(WARNINGS) -static -o $@ $<

$(ARM64)/workload: tests/sampler/workload.c | $(ARM64)/sysroot/done
	aarch64-linux-gnu-gcc -D_GNU_SOURCE -O2 $(WARNINGS) -pthread -static -o $@ $<

SHAPES := $(ARM64)/shapes-omit $(ARM64)/shapes-no-omit

$(SHAPES): $(ARM64)/shapes-%: tests/sampler/programs/shapes.c | $(ARM64)/sysroot/done
	aarch64-linux-gnu-gcc -D_GNU_SOURCE -O2 -pthread -mbranch-protection=standard \
		-f$*-frame-pointer -o $@ $<

test-arm: $(ARM64)/sysroot/done $(ARM64)/loop $(ARM64)/as-user $(SHAPES) $(ARM64)/workload $(IMAGE)
	+$(call cross_make,$(ARM64),aarch64-linux-gnu)
	tests/arm/initrd.sh $(ARM64)/sysroot/root $(ARM64)/guest \
		$(ARM64)/pmudb $(ARM64)/loop $(ARM64)/as-user $(ARM64)/workload $(SHAPES) \
		>$(ARM64)/initrd.cpio
	PMUDB_ARM=$(abspath $(ARM64)) $(PYTEST) $(SIDE_BY_SIDE) tests/arm

check-arm32: $(ARM32)/sysroot/done $(IMAGE)
	+$(call cross_make,$(ARM32),arm-linux-gnueabihf)
