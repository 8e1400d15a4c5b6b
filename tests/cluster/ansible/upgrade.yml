# A rolling upgrade with Ansible's own modules. It is the benchmark's baseline.
- name: Download the release to all hosts side by side
  hosts: all
  become: true
  gather_facts: false
  vars:
    release: "{{ rke2_url }}/{{ rke2_version | urlencode }}"
    list: "sha256sum-{{ rke2_tarball.split('-')[1].split('.')[0] }}.txt"
  tasks:
    - name: Download the release
      ansible.builtin.get_url:
        url: "{{ release }}/{{ rke2_tarball }}"
        checksum: "sha256:{{ release }}/{{ list }}"
        dest: /var/tmp/{{ rke2_tarball }}
        mode: "0644"

- name: Upgrade one host at a time, with the servers first
  hosts: servers:agents
  become: true
  gather_facts: false
  serial: 1
  vars:
    kubectl: kubectl --kubeconfig /etc/rancher/rke2/rke2.yaml
  tasks:
    - name: Drain the Node
      ansible.builtin.command: "{{ kubectl }} drain {{ inventory_hostname }} --ignore-daemonsets --delete-emptydir-data"
      delegate_to: "{{ groups.servers[0] }}"
    - name: Unpack the release
      ansible.builtin.unarchive:
        src: /var/tmp/{{ rke2_tarball }}
        dest: /usr/local
        remote_src: true
        extra_opts: [--no-same-owner]
    - name: Restart the service
      ansible.builtin.systemd:
        name: "rke2-{{ 'server' if 'servers' in group_names else 'agent' }}"
        state: restarted
        daemon_reload: true
    - name: Wait for the Node to be Ready
      ansible.builtin.command: "{{ kubectl }} wait --for condition=Ready node/{{ inventory_hostname }} --timeout 5m"
      delegate_to: "{{ groups.servers[0] }}"
      register: ready
      until: ready.rc == 0
      retries: 120
      delay: 1
    - name: Uncordon the Node
      ansible.builtin.command: "{{ kubectl }} uncordon {{ inventory_hostname }}"
      delegate_to: "{{ groups.servers[0] }}"
