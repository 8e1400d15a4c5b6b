// Reads configs and proxy URLs with the libraries that RKE2 reads them with.
// Each line of input is a JSON string, and each line of output the verdict on it.
package main

import (
	"encoding/json"
	"fmt"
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

func main() {
	judge := map[string]func(string) []string{"config": config, "proxy": proxy}[os.Args[1]]
	input := json.NewDecoder(os.Stdin)
	output := json.NewEncoder(os.Stdout)
	var text string
	for input.Decode(&text) == nil {
		if err := output.Encode(judge(text)); err != nil {
			os.Exit(1)
		}
	}
}
