-- Running scenarios. The server keeps the address that is given here, for that project alone.
local M = {}

local READ, WRITE = 'Only read: scenarios that would write are not run', 'It is a sandbox: scenarios may change its data'

---Answer the server, once the user has. A handler of a request runs in a coroutine, so it can wait.
---@param name string
function M.ask_address(name)
  local waiting = coroutine.running()
  local function answer(address)
    coroutine.resume(waiting, address or vim.NIL)
  end
  vim.schedule(function()
    vim.ui.input({ prompt = ('Address of %s: '):format(name) }, function(url)
      if not url or vim.trim(url) == '' then
        return answer()
      end
      local prompt = ('May the data of %s be changed?'):format(url)
      vim.ui.select({ READ, WRITE }, { prompt = prompt, kind = 'unwind' }, function(choice)
        answer(choice and { baseUrl = url, sandbox = choice == WRITE })
      end)
    end)
  end)
  return coroutine.yield()
end

---@param client vim.lsp.Client
---@param asks_again boolean
function M.run_all(client, asks_again)
  if asks_again then
    client:exec_cmd({ title = '', command = 'unwind.forgetAddresses', arguments = {} })
  end
  local is_file = vim.bo.buftype == '' and vim.api.nvim_buf_get_name(0) ~= ''
  client:exec_cmd({ title = '', command = 'unwind.runScenarios', arguments = { is_file and vim.uri_from_bufnr(0) or '', {} } })
end

---Return the value for yaml-language-server's setting `yaml.schemas`.
function M.schemas()
  local here = vim.uv.fs_realpath(debug.getinfo(1, 'S').source:sub(2))
  local extension = vim.fs.normalize(here .. '/../../../../vscode')
  local manifest = vim.json.decode(table.concat(vim.fn.readfile(extension .. '/package.json')))
  local schemas = {}
  for _, entry in ipairs(manifest.contributes.yamlValidation) do
    schemas[vim.uri_from_fname(vim.fs.normalize(extension .. '/' .. entry.url))] = entry.fileMatch
  end
  return schemas
end

return M
