# Installs, joins and upgrades the hosts of the groups `servers` and `agents`. It needs these variables:
#   rke2_install_binary   a copy of rke2-install for the hosts, on this machine
#   rke2_version          such as v1.33.1+rke2r1
#   rke2_server           where nodes join: a load balancer, or the first server
#   rke2_token            the servers' token, best from a vault
#   rke2_options          optional: a list of more flags
- name: Bring up the servers, one at a time
  hosts: servers
  become: true
  serial: 1
  vars:
    rke2_type: ["--type=server", "--founder={{ hostvars[groups.servers[0]].ansible_hostname }}"]
    join_token: "{{ rke2_token }}"
  tasks: &tasks
    - name: Copy rke2-install
      ansible.builtin.copy:
        src: "{{ rke2_install_binary }}"
        dest: /usr/local/bin/rke2-install
        mode: "0755"
    - name: Install RKE2, and wait for a healthy node
      ansible.builtin.command:
        argv: "{{ command + rke2_type + rke2_options | default([]) + (['--dry-run'] if ansible_check_mode else []) }}"
        stdin: "{{ join_token }}"
      vars:
        command:
          - /usr/local/bin/rke2-install
          - --json
          - --restart
          - --version={{ rke2_version }}
          - --server={{ rke2_server }}
          - --token-file=-
      # A check makes no token for agents.
      when: join_token != ""
      check_mode: false
      register: result
      changed_when: result.stdout != "" and (result.stdout | from_json).changed

- name: Get a token that admits only agents
  hosts: servers[-1]
  become: true
  gather_facts: false
  tasks:
    - name: Find it, or make it
      ansible.builtin.command: /usr/local/bin/rke2-install generate agent-token --json {{ '--dry-run' if ansible_check_mode else '' }}
      check_mode: false
      no_log: true
      register: agent_token
      changed_when: agent_token.stdout != "" and (agent_token.stdout | from_json).changed

- name: Bring up the agents, a quarter at a time
  hosts: agents
  become: true
  gather_facts: false
  serial: 25%
  max_fail_percentage: 0
  vars:
    rke2_type: ["--type=agent"]
    join_token: "{{ (hostvars[groups.servers[-1]].agent_token.stdout | from_json).output | trim }}"
  tasks: *tasks
