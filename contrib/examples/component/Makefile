# For a Sluice under PREFIX: export PKG_CONFIG_PATH=PREFIX/lib/pkgconfig
CFLAGS = -O2 -g -Wall -Wextra

mca_fbtl_byte_counter.so: byte_counter.c
	$(CC) $(CFLAGS) -shared -fPIC $$(pkg-config --cflags sluice) $< $$(pkg-config --libs sluice) -o $@

.PHONY: install
install: mca_fbtl_byte_counter.so
	install -m 644 $< "$(DESTDIR)$$(pkg-config --variable=componentdir sluice)"
