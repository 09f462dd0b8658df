MKFIT ?= mkfit
PAYLOADS ?= ../quickstart

image.itb: image.its
	$(MKFIT) build $< -I $(PAYLOADS) -o $@ --depfile $@.d

verify: image.itb
	$(MKFIT) verify $< --strict

clean:
	rm -f image.itb image.itb.d

.PHONY: verify clean

# Everything that the last build read: includes, board sources and payloads.
-include image.itb.d
