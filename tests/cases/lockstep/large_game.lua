return { init = function() return { ballast = ("x"):rep(1000000) } end, step = function() end }
