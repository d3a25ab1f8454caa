# Activation adds only the subdirectory "activation" to the component path. It holds a link to sluice_hook.so for
# each component in that file. Open MPI ignores the file itself, whose name does not start with mca_.
component_LTLIBRARIES += components/sluice_hook.la
components_sluice_hook_la_SOURCES = mca/hook/sluice/sluice.c ompi/host/openmpi/activation.h
components_sluice_hook_la_CPPFLAGS = $(HOST_CPPFLAGS)
components_sluice_hook_la_LDFLAGS = $(COMPONENT_LDFLAGS)
components_sluice_hook_la_LIBADD = -ldl

hook_links = mca_hook_sluice.so mca_allocator_sluice.so

# $(call link_hook,COMPONENT DIR). Hooks that another version left in that directory do not fit this libsluice.
link_hook = $(MKDIR_P) '$1/activation' && rm -f '$1'/mca_hook_sluice.* '$1'/mca_bml_sluice.* \
    $(foreach name,$(hook_links),&& ln -sf ../sluice_hook.so '$1/activation/$(name)')

components/.libs/activation: components/sluice_hook.la
	$(AM_V_GEN)$(call link_hook,components/.libs) && touch $@
all-local: components/.libs/activation
install-data-local:
	$(call link_hook,$(DESTDIR)$(componentdir))
uninstall-local:
	rm -f $(foreach name,$(hook_links),'$(DESTDIR)$(componentdir)/activation/$(name)')
