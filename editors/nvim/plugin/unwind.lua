if vim.fn.has('nvim-0.11') == 1 then
  require('unwind').load()
end
