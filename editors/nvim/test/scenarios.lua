-- Run by tests/test_neovim.py, in the shop with two scenarios for paying. The argument is the service's address.
vim.opt.runtimepath:append(vim.fs.dirname(vim.fs.dirname(arg[0])))
vim.lsp.enable('unwind')

local function wait_for(what, get)
  local found
  assert(vim.wait(30000, function()
    found = get()
    return found ~= nil
  end, 20), what)
  return found
end

local function lens(title)
  return wait_for(title, function()
    local lenses = vim.lsp.codelens.get(vim.lsp.codelens.enable and { bufnr = 0 } or 0)
    return vim.iter(lenses):map(function(one)
      return one.lens or one
    end):find(function(one)
      return one.command.title == title
    end)
  end).command
end

function vim.ui.input(options, on_text)
  print(options.prompt)
  vim.defer_fn(function()
    on_text(arg[1])
  end, 10)
end

function vim.ui.select(items, options, on_choice)
  print((options.format_item or tostring)(items[2]))
  on_choice(items[2])
end

vim.cmd.edit('src/routes/orders.ts')
local command = lens('Run 2 scenarios')
local client = vim.lsp.get_clients({ name = 'unwind' })[1]
client:exec_cmd(command, { bufnr = 0 })
lens('Run 2 scenarios: failed')
local failure = wait_for('the failure', function()
  return vim.iter(vim.diagnostic.get(0)):find(function(one)
    return one.code == 'failed-scenario'
  end)
end)
print(vim.fn.getline(failure.lnum + 1))

client:exec_cmd(lens('Go to scenarios'), { bufnr = 0 })
lens('Run scenario: failed')
print('at ' .. vim.fn.getline('.'))

vim.cmd('Unwind! scenarios')
lens('Run scenario: passed')
print(vim.iter(require('unwind.scenarios').schemas()):all(function(uri)
  return vim.uv.fs_stat(vim.uri_to_fname(uri))
end) and 'the schemas are there')
