-- The name by which test clients know `skynet.crypt`.
return (require "skynet.crypt")
