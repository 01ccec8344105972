schemaVersion: "1.0"
services: [todo]

entities:
  - name: Project
    table: projects
    fields:
      - {name: id, type: int, pk: true}
      - {name: name, type: string, unique: true, maxLength: 80}
    invariants:
      - len(name) > 0

  - name: Todo
    table: todos
    fields:
      - {name: id, type: int, pk: true}
      - {name: projectId, type: ref(projects)}
      - {name: title, type: string, maxLength: 200}
      - {name: priority, type: int, default: 3}
      - {name: status, type: "enum(open, doing, done, archived)"}
      - {name: createdAt, type: datetime, generated: now}
      - {name: completedAt, type: datetime, nullable: true}
    lifecycles:
      - field: status
        states: [open, doing, done, archived]
        initial: open
        transitions:
          - {action: start, sources: [open], target: doing}
          - {action: complete, sources: [doing], target: done}
          - {action: reopen, sources: [done], target: open}
          - {action: archive, sources: [done], target: archived}
    predicates:
      isFinished: status in ("done", "archived")
    invariants:
      - len(title) > 0
      - 1 <= priority <= 5
      - isFinished == (completedAt is not None)
      - completedAt is None or completedAt >= createdAt
      # A project has one thing in hand at a time.
      - implies(status == "doing", not any(t != self and t.project == project and t.status == "doing" for t in Todo))
    always:
      - implies(old(status) == "archived", status == "archived" and title == old(title))
    eventually:
      - status == "done"

operations:
  - name: createProject
    entity: Project
    input: [name]
    requires:
      - len(name) > 0

  - name: replaceProject
    entity: Project
    input: [name]
    requires:
      - len(name) > 0

  - name: listProjects
    entity: Project

  - name: deleteProject
    entity: Project
    requires:
      - rule: not any(t.project == self for t in Todo)
        message: The project still has to-dos

  - name: createTodo
    entity: Todo
    input: {projectId: Project, title: string, priority: "int?"}
    requires:
      - len(title) > 0
      - priority is None or 1 <= priority <= 5

  - name: getTodo
    entity: Todo

  - name: listTodos
    entity: Todo
    input: {projectId: "Project?", status: {optional: true}}

  - name: updateTodo
    entity: Todo
    input: {title: "string?", priority: "int?"}
    requires:
      - title is None or len(title) > 0
      - priority is None or 1 <= priority <= 5
      - status != "archived"

  - name: start
    entity: Todo
    requires:
      - rule: not any(t.project == project and t.status == "doing" for t in Todo)
        message: Another to-do of this project is in hand

  - name: complete
    entity: Todo
    ensures:
      - completedAt == now

  - name: reopen
    entity: Todo
    ensures:
      - completedAt is None

  - name: archiveTodos
    entity: Todo
    input: {ids: "set[Todo]"}

  - name: deleteTodo
    entity: Todo
    requires:
      - status != "doing"
