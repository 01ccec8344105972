-- A plugin manager that adds this folder late never sources plugin/.
require('unwind').load()

-- The repository comes before a manifest, since a service imports from its sibling packages.
local ROOT_MARKERS = {
  'unwind.toml',
  '.git',
  'package.json',
  'pyproject.toml',
  'requirements.txt',
  'Gemfile',
  'go.mod',
  'pom.xml',
  'build.gradle',
  'build.gradle.kts',
}

-- A home folder can be a repository of dotfiles, and is too large to scan.
local function is_project(folder)
  return folder and not vim.fs.relpath(folder, vim.uv.os_homedir() or '/')
end

local function find_root(buffer)
  for _, marker in ipairs(ROOT_MARKERS) do
    local root = vim.fs.root(buffer, marker)
    if is_project(root) then
      return root
    end
  end
  local cwd = vim.fn.getcwd()
  return is_project(cwd) and vim.fs.relpath(cwd, vim.api.nvim_buf_get_name(buffer)) and cwd or nil
end

---@type vim.lsp.Config
return {
  cmd = { 'unwind', 'lsp', '--stdio' },
  filetypes = {
    'javascript',
    'javascriptreact',
    'prisma',
    'sql',
    'typescript',
    'typescriptreact',
    'python',
    'ruby',
    'go',
    'java',
    'jproperties',
    'yaml',
    'json',
    'jsonc',
    'toml',
    'markdown',
  },
  root_dir = function(buffer, on_dir)
    local is_other_markdown = vim.bo[buffer].filetype == 'markdown'
      and not vim.fs.normalize(vim.api.nvim_buf_get_name(buffer)):find('/docs/unwind/', 1, true)
    if not is_other_markdown then
      on_dir(find_root(buffer))
    end
  end,
  capabilities = { experimental = { unwindSummary = true, unwindAskAddress = true } },
  handlers = {
    ['unwind/askAddress'] = function(_, params)
      return require('unwind.scenarios').ask_address(params.name)
    end,
    ['workspace/codeLens/refresh'] = function(...)
      return require('unwind.display').refresh_lenses(...)
    end,
    ['unwind/summary'] = function(_, _, context)
      require('unwind.display').refresh(context.client_id)
    end,
  },
  commands = {
    ['unwind.openFlow'] = function(command, context)
      local client = assert(vim.lsp.get_client_by_id(context.client_id))
      require('unwind.flow').show_at(client, command.arguments[1], command.arguments[2])
    end,
    ['unwind.goToSpec'] = function(command, context)
      local client = assert(vim.lsp.get_client_by_id(context.client_id))
      require('unwind.commands').spec_at(client, unpack(command.arguments))
    end,
    ['unwind.goToScenarios'] = function(command, context)
      local client = assert(vim.lsp.get_client_by_id(context.client_id))
      require('unwind.commands').scenarios_of(client, unpack(command.arguments))
    end,
    ['unwind.goToProvenance'] = function(command, context)
      local client = assert(vim.lsp.get_client_by_id(context.client_id))
      require('unwind.commands').provenance_at(client, command.arguments[1], command.arguments[2])
    end,
  },
}
