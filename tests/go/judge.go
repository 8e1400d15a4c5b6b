// Judges configs, proxies and certificates with the libraries that RKE2 uses.
// Each line of input is a JSON string, and each line of output the verdict on it.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"

	yaml "gopkg.in/yaml.v2"
)

// config gives each setting as "key=value", or nil if the file is refused.
func config(text string) []string {
	var settings yaml.MapSlice
	if yaml.Unmarshal([]byte(text), &settings) != nil {
		return nil
	}
	found := []string{}
	for _, setting := range settings {
		found = append(found, fmt.Sprintf("%v=%#v", setting.Key, setting.Value))
	}
	return found
}

// proxy gives the user, the password and the host, or nil if the URL is refused.
func proxy(text string) []string {
	parsed, err := url.Parse(text)
	if err != nil {
		return nil
	}
	password, _ := parsed.User.Password()
	return []string{parsed.User.Username(), password, parsed.Host}
}

// route gives the proxy for a URL under this process's variables, or nil if there is none.
func route(text string) []string {
	request, _ := http.NewRequest("GET", text, nil)
	proxy, _ := http.ProxyFromEnvironment(request)
	if proxy == nil {
		return nil
	}
	return []string{proxy.Host}
}

// server gives nil if a connection to HOST:PORT fails, with only the CAs in ca.pem trusted.
func server(address string) []string {
	roots := x509.NewCertPool()
	pem, _ := os.ReadFile("ca.pem")
	roots.AppendCertsFromPEM(pem)
	connection, err := tls.Dial("tcp", address, &tls.Config{RootCAs: roots})
	if err != nil {
		return nil
	}
	connection.Close()
	return []string{}
}

func main() {
	judge := map[string]func(string) []string{"config": config, "proxy": proxy, "route": route, "server": server}[os.Args[1]]
	input := json.NewDecoder(os.Stdin)
	output := json.NewEncoder(os.Stdout)
	var text string
	for input.Decode(&text) == nil {
		if err := output.Encode(judge(text)); err != nil {
			os.Exit(1)
		}
	}
}
