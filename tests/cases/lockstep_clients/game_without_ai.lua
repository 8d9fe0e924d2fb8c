return { init = function() return {} end, step = function() end }
