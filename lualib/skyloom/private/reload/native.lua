-- The code cache and the VM's internals, as a reload needs them.
return require("skyloom.private.host").reloading()
