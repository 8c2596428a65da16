# Cross builds for Arm, and the tests that boot one under QEMU. See docs/arm-testing.md.
ARM64 := $(BUILD)/arm64
ARM32 := $(BUILD)/armhf

.PHONY: test-arm check-arm32 arm-packages

arm-packages:
	@$(PACKAGES) install build arm

$(ARM64)/sysroot/done $(ARM32)/sysroot/done: | arm-packages

$(ARM64)/sysroot/busybox: $(ARM64)/sysroot/done
	packaging/sysroot.sh arm64 $(@D) linux-image-cloud-arm64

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

$(ARM64)/shapes-static: tests/sampler/programs/shapes.c | $(ARM64)/sysroot/done
	aarch64-linux-gnu-gcc -D_GNU_SOURCE -O2 -g -pthread -static -o $@ $<

test-arm: $(ARM64)/sysroot/busybox $(ARM64)/loop $(ARM64)/as-user $(SHAPES) $(ARM64)/workload \
		$(ARM64)/shapes-static $(BUILD)/pmudb
	+$(call cross_make,arm64,pmudb pmudb-static) WERROR=1
	tests/arm/initrd.sh $(ARM64)/sysroot/root $(ARM64)/guest \
		$(ARM64)/pmudb $(ARM64)/loop $(ARM64)/as-user $(ARM64)/workload $(SHAPES) \
		>$(ARM64)/initrd.cpio
	tests/arm/initrd.sh $(ARM64)/sysroot/root $(ARM64)/bare-guest \
		$(ARM64)/pmudb-static $(ARM64)/workload $(ARM64)/shapes-static >$(ARM64)/bare.cpio
	PMUDB_ARM=$(abspath $(ARM64)) $(PYTEST) $(SIDE_BY_SIDE) tests/arm

check-arm32: $(ARM32)/sysroot/done $(IMAGE)
	+$(call cross_make,armhf,pmudb pmudb-static) WERROR=1
