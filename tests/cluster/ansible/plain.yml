# A cluster made with Ansible's own modules. It is the benchmark's baseline, and what `import` adopts.
- name: Put the release and the config in place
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
    - name: Unpack it
      ansible.builtin.unarchive:
        src: /var/tmp/{{ rke2_tarball }}
        dest: /usr/local
        remote_src: true
        extra_opts: [--no-same-owner]
        creates: /usr/local/bin/rke2
    - name: Make the config's folder
      ansible.builtin.file:
        path: /etc/rancher/rke2
        state: directory
        mode: "0755"
    - name: Write the config
      ansible.builtin.template:
        src: config.yaml.j2
        dest: /etc/rancher/rke2/config.yaml
        mode: "0644"

- name: Start the servers
  hosts: servers
  become: true
  gather_facts: false
  serial: 1
  tasks:
    - name: Start the service
      ansible.builtin.systemd:
        name: rke2-server
        state: started
        enabled: true
    - name: Wait for the supervisor
      ansible.builtin.wait_for:
        port: 9345

- name: Start the agents
  hosts: agents
  become: true
  gather_facts: false
  tasks:
    - name: Start the service
      ansible.builtin.systemd:
        name: rke2-agent
        state: started
        enabled: true
    - name: Wait for the kubelet
      ansible.builtin.wait_for:
        port: 10248
